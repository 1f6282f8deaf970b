# What the rules in rules/ take as given. Put short-lived changes in corrections.yaml, beside this file.

paths:
  # Never read or written.
  secret:
    - "**/.env*"
    - "**/id_{rsa,dsa,ecdsa,ed25519,ecdsa_sk,ed25519_sk}"
    - "**/*.{key,p12,pfx,ppk,pem}"
  # Exceptions. Each must lie within a pattern above.
  not_secret:
    - "**/.env.example"
    - "**/{cacert,cert,roots,ca,chain,fullchain}.pem"
  # Never changed or deleted, as in ["vendor/**"].
  read_only: []

git:
  # Never pushed to, as in [main].
  protected_branches: []

guard:
  # What keeps the agent under these rules.
  files:
    - "meld.toml"
    - "rules"
    - "rules/**/*.meld"
    - "{.agent,.meld}/**"
    - "**/.claude/settings{,.local}.json"
    - "**/.codex/{hooks.json,config.toml}"
    - "**/.gemini/settings.json"
