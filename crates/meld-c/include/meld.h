/* MELD's engine for C: load a bundle that `meldc build` wrote, and ask it about requests in JSON.
 *
 * No function aborts or unwinds on bad input, and each accepts NULL for any pointer. Any number of threads may use
 * one bundle at a time, until it is freed. */

#ifndef MELD_H
#define MELD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct meld_bundle meld_bundle;

/* Only MELD_PERMITTED lets an agent act. */
enum { MELD_UNDECIDABLE = 0, MELD_PERMITTED = 1, MELD_FORBIDDEN = 2 };

/* All zeroes is UNDECIDABLE, which is also what any failure gives. */
typedef struct meld_verdict {
    uint8_t decision;
    /* It is permitted, and one of the winning rules is an obligation. */
    bool obligatory;
    /* Such as "specificity", or "invalid_request". It is empty if the bundle is NULL, or after an internal fault. */
    char reason[30];
} meld_verdict;

static inline bool meld_is_permitted(meld_verdict verdict) { return verdict.decision == MELD_PERMITTED; }

/* Checks and copies a bundle. On failure it gives NULL, and sets *error to a text for meld_free_text. */
meld_bundle *meld_load(const void *bytes, size_t length, char **error);

/* Like meld_load, but demands a signature by one of key_count Ed25519 public keys, which lie end to end with 32
 * bytes each. With no keys, nothing is accepted. */
meld_bundle *meld_load_signed(const void *bytes, size_t length, const uint8_t *keys, size_t key_count, char **error);

/* Decides a request such as {"agent": "ada", "action": "read", "args": ["chart"]}: length bytes of UTF-8. */
meld_verdict meld_decide(const meld_bundle *bundle, const char *request, size_t length);

/* The verdict in JSON, as `meldc decide --format json` writes it, with the same in words under "explanation".
 * It is NULL if the bundle is, or after an internal fault. Give it to meld_free_text. */
char *meld_explain(const meld_bundle *bundle, const char *request, size_t length);

void meld_free_text(char *text);
void meld_free(meld_bundle *bundle);

#ifdef __cplusplus
}
#endif

#endif
