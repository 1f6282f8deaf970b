limits.max_files: 80
