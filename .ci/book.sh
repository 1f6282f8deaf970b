# The manual as a site, in target/book. Every link within the site and between the Markdown files must lead somewhere.
PATH=$PWD/target/conda/bin:$PATH
mdbook build
lychee --offline --no-progress --include-fragments --root-dir "$PWD/target/book" \
    target/book/*.html ./*.md docs/*.md corpus/README.md
