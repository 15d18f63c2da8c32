"""Pure numerical routines on arrays. Public for plugin authors; import from the submodules."""
