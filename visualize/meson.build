visualize_dep = translator_dep
