"""The Sphinx site: the README, these pages, and a reference made from the docstrings."""

import inspect

import sklearn_pacbayes

project = "sklearn-pacbayes"
release = sklearn_pacbayes.__version__

# No intersphinx and no MathJax, so that neither building nor reading needs a network.
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.autosummary"]
templates_path = ["_templates"]
exclude_patterns = ["_templates"]
default_role = "py:obj"
myst_heading_anchors = 3
smartquotes = False  # a quoted option must be fit to paste

autodoc_member_order = "bysource"
autodoc_typehints = "none"  # the docstrings give the types in words
numpydoc_show_class_members = False
toc_object_entries = False

html_static_path = ["_static"]
html_show_copyright = False
html_sidebars = {"**": ["about.html", "searchfield.html", "navigation.html"]}
html_theme_options = {
    "font_family": "system-ui, sans-serif",
    "font_size": "16px",
    "page_width": "1200px",
    "sidebar_width": "260px",
    "body_max_width": "none",
    "code_font_size": "0.85em",
}


def skip_all_but_our_methods(app, what, name, member, skip, options):
    """Attributes are in their class's docstring, and scikit-learn documents its own methods."""
    module = getattr(member, "__module__", None) or ""
    is_ours = inspect.isroutine(member) and module.startswith("sklearn_pacbayes")
    return None if is_ours else True


def setup(app):
    app.connect("autodoc-skip-member", skip_all_but_our_methods)
