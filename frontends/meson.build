frontends_dep = core_dep
