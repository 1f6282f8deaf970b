limits:
  max_files: 50
