# The npm package: linted, packed, installed away from the checkout, and then tested under the real frameworks.
export MELD_CHECKOUT=$PWD
PATH=$PWD/target/node/bin:$PWD/editors/vscode/node_modules/.bin:$PATH
package=$PWD/crates/meld-node
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
(cd "$package" && npm ci --no-audit --no-fund --ignore-scripts && biome ci --error-on-warnings . && tsc --noEmit)

# Most of a debug build is symbols, which take long to compress.
cargo build --locked --workspace --lib --bins
for name in meldc libmeld_node.so; do strip "target/debug/$name" -o "$scratch/$name"; done
rm -f target/dist/*.tgz
tarball=$(node "$package/pack.mts" target/dist "$(node -p 'process.platform + "-" + process.arch')=$scratch")

cd "$scratch" || exit
echo '{}' >package.json
npm install --offline --no-audit --no-fund "$tarball"
cp -R "$package/test" .
# The benchmark is only linted and type-checked here.
cp "$MELD_CHECKOUT/benches/node/decide.mts" test
biome check --error-on-warnings --indent-style space --line-width 110 test/decide.mts
for name in ai @cedar-policy @openai @types openapi-typescript zod; do ln -s "$package/node_modules/$name" node_modules; done

tsc --project test
for ending in mts cts; do cp test/consumer/use.ts "use.$ending"; done
tsc --strict --noEmit --module node16 use.mts use.cts
tsc --strict --noEmit --module preserve test/consumer/use.ts
node --disable-warning=MeldWarning --test --test-reporter=dot --test-timeout=120000 'test/*.test.mts'

# The manual's examples run in temporary folders, which find the package above them.
cd "$MELD_CHECKOUT" || exit
TMPDIR=$scratch cargo test --locked --workspace --test docs -- --ignored typescript
