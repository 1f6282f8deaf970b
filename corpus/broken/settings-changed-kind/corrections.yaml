limits:
  branches: release
