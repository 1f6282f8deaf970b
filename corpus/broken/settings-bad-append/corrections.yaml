limits:
  max_files: !append [80]
