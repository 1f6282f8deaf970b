# The C library, shared and static, from real C programs. The sanitizer also finds what is not freed.
cargo build --locked --workspace --all-targets
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$MELDC" keygen "$scratch/key"
"$MELDC" build corpus/rules/hospital.meld -o "$scratch/hospital.meldb" --sign "$scratch/key"

flags=(-std=c11 -Wall -Wextra -Wpedantic -Werror -I crates/meld-c/include)
cc "${flags[@]}" crates/meld-c/examples/hospital.c target/debug/libmeld.a -lm -o "$scratch/hospital"
[[ $("$scratch/hospital" <"$scratch/hospital.meldb") == 'go ahead (specificity)' ]]
cc "${flags[@]}" -fsanitize=address,undefined crates/meld-c/tests/boundary.c -L target/debug -lmeld -o "$scratch/boundary"
LD_LIBRARY_PATH=target/debug "$scratch/boundary" "$(cut -d ' ' -f 2 "$scratch/key.pub")" <"$scratch/hospital.meldb"
c++ -Wall -Werror -fsyntax-only -x c++ crates/meld-c/include/meld.h
