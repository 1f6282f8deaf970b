limits:
  max_file: 80
