translator_dep = core_dep
