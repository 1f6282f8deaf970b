max_files: .inf
