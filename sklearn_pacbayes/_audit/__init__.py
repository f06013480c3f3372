"""Whether a certificate is true of a model as it is deployed, in a pipeline or a search."""
