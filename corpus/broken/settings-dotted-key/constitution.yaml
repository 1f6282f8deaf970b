limits:
  max_files: 50
  branches: [main]
