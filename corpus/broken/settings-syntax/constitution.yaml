read_only:
  - *.lock
