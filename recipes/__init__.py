"""Small models that train on exports. docs/recipes.md gives their commands and figures."""
