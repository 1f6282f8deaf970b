# What holds for the life of the project.
business:
  # Locked in meld.toml: no correction can change anything under this key.
  forbidden_terms: [Project Nightjar, guaranteed returns]
  allowed_licences: [MIT, Apache-2.0, BSD-3-Clause]
limits:
  max_files_per_commit: 3
paths:
  read_only: ["vendor/**", "**/*.lock"]
git:
  protected_branches: [main, release]
