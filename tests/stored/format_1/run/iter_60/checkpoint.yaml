{format_version: 1, step: 60, best_step: 60, best_value: 0.02783203125}
