# What the rules in rules/ take as given. Put short-lived changes in corrections.yaml, beside this file.

paths:
  # Never read or written.
  secret:
    - "**/.env*"
    - "**/id_{rsa,dsa,ecdsa,ed25519,ecdsa_sk,ed25519_sk}"
    - "**/*.{key,p12,pfx,ppk,pem}"
    - "**/*.env"
  # Exceptions. Each must lie within a pattern above.
  not_secret:
    - "**/.env.example"
    - "**/{cacert,cert,roots,ca,chain,fullchain}.pem"
    - "**/.env*{example,sample,template}"
    - "**/.env*.{dist,tmpl,tpl,schema}"
    - "**/*{example,sample,template}.env"
  # Never changed or deleted, as in ["vendor/**"].
  read_only: []
  # Held when they would be deleted or overwritten, even if git ignores them.
  databases:
    - "**/*.{db,db3,sqlite,sqlite3,sqlitedb,duckdb,ddb,rdb,aof,mdb,accdb,realm,fdb,mdf,ibd,wt}"
    - "**/*.{db,db3,sqlite,sqlite3}-wal"
    - "**/{PG_VERSION,ibdata1}"
  # Tools make these anew, so the agent may remove them unless they are committed.
  disposable:
    - "**/{node_modules,bower_components,.pnpm-store,.venv,site-packages,__pycache__,.tox,.nox}/**"
    - "**/.{mypy_cache,pytest_cache,ruff_cache,parcel-cache,turbo,next,nuxt,svelte-kit}/**"
    - "**/.git/**/*.lock"
    - "**/.DS_Store"
  # Keys and databases here belong to a dependency or a build.
  built:
    - "**/{target,dist,vendor,deps,_deps,_build,Pods,.build,.gradle,.nx,.cache,.dart_tool}/**"
    - "**/.terraform/{modules,providers}/**"

git:
  # Never pushed to, as in [main].
  protected_branches: []
  # Never forced, not even with --force-with-lease.
  shared_branches: ["{main,master,trunk,develop,dev,staging,production,gh-pages}", "{release,releases,refs}/**"]

mcp:
  # What an MCP tool does to the path in each argument. These are the tools of the official filesystem server.
  paths:
    read_file: {path: read}
    read_text_file: {path: read}
    read_media_file: {path: read}
    read_multiple_files: {paths: read}
    write_file: {path: write}
    edit_file: {path: [read, edit]}
    create_directory: {path: edit}
    move_file: {source: [read, delete], destination: write}

# Each holds what destroys or gives away something of its kind. The rules are in rules/packs/.
packs:
  databases: true
  containers: true
  kubernetes: true
  clouds: true
  infrastructure: true
  publishing: true
  credentials: true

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
    - "**/{.github,.copilot}/hooks/**/*.json"
    - "**/.github/copilot/{config,settings,settings.local}.json"
    - "**/.copilot/{config,settings,settings.local}.json"
    - "**/.opencode/{plugin,plugins,tool,tools}/**"
    - "**/.config/opencode/{plugin,plugins,tool,tools}/**"
    - "**/opencode.json{,c}"
    - "**/.cursor/hooks.json"
