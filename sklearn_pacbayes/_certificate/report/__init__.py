"""A certificate in words, as a page and as a picture."""
