/* The library from C, with good input and bad. Standard input has the hospital's bundle, signed, and the one argument
 * is the public key in hexadecimal. */

#undef NDEBUG
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "meld.h"

static const char NIGHT[] = "{\"agent\": \"ada\", \"action\": \"readRecord\", \"args\": [\"patientFile\"]}";

static void expect(const meld_bundle *bundle, const char *request, int decision, const char *reason) {
    size_t length = request ? strlen(request) : 7;
    meld_verdict verdict = meld_decide(bundle, request, length);
    assert(verdict.decision == decision && strcmp(verdict.reason, reason) == 0);
    assert(meld_is_permitted(verdict) == (decision == MELD_PERMITTED));
    char *json = meld_explain(bundle, request, length);
    assert(bundle ? json && strstr(json, reason) && strstr(json, "\"explanation\":") : !json);
    meld_free_text(json);
}

static void expect_refusal(const meld_bundle *bundle, char **error, const char *words) {
    assert(!bundle && *error && strstr(*error, words));
    meld_free_text(*error);
}

int main(int count, char **arguments) {
    static unsigned char bytes[1 << 20];
    size_t length = fread(bytes, 1, sizeof bytes, stdin);
    uint8_t keys[64] = {0};
    assert(count == 2 && strlen(arguments[1]) == 64);
    for (size_t index = 0; index < 32; index++) {
        char digits[] = {arguments[1][2 * index], arguments[1][2 * index + 1], 0};
        keys[32 + index] = (uint8_t)strtoul(digits, NULL, 16);
    }

    meld_verdict zeroed = {0};
    assert(!meld_is_permitted(zeroed));

    char *error;
    expect_refusal(meld_load(NULL, 9, &error), &error, "not a MELD bundle");
    expect_refusal(meld_load(bytes, (size_t)-1, &error), &error, "not a MELD bundle");
    expect_refusal(meld_load(bytes, length - 1, &error), &error, "damaged");
    expect_refusal(meld_load_signed(bytes, length, keys, 1, &error), &error, "trusted key");
    expect_refusal(meld_load_signed(bytes, length, NULL, 0, &error), &error, "trusted key");
    assert(!meld_load(bytes, 3, NULL));

    meld_bundle *bundle = meld_load_signed(bytes, length, keys, 2, &error);
    assert(bundle && !error);
    memset(bytes, 0, length);
    expect(bundle, NIGHT, MELD_PERMITTED, "specificity");
    expect(bundle, "{\"agent\": \"nurse\", \"action\": \"prescribe\"}", MELD_FORBIDDEN, "closed_world");
    expect(bundle, "{\"agent\": \"doctor\", \"action\": \"discharge\"}", MELD_UNDECIDABLE, "unresolved_conflict");
    expect(bundle, "{\"agent\": \"\\u0000\", \"action\": \"\\u0000\"}", MELD_UNDECIDABLE, "no_applicable_norm");
    expect(bundle, "{\"agent\": \"ada\"", MELD_UNDECIDABLE, "invalid_request");
    expect(bundle, "\"\xff\"", MELD_UNDECIDABLE, "invalid_request");
    expect(bundle, NULL, MELD_UNDECIDABLE, "invalid_request");
    expect(NULL, NIGHT, MELD_UNDECIDABLE, "");
    meld_free(bundle);
    meld_free(NULL);
    return 0;
}
