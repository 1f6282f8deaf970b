limits:
  max_files: 50
  branches: [main]
  max_files: 500
