/* Asks the bundle on standard input whether ada may read a patient's file. The status is 0 only if she may. */

#include <stdio.h>
#include <string.h>

#include "meld.h"

int main(void) {
    static unsigned char bytes[1 << 20];
    size_t length = fread(bytes, 1, sizeof bytes, stdin);

    char *error;
    meld_bundle *bundle = meld_load(bytes, length, &error);
    if (!bundle) {
        fprintf(stderr, "%s\n", error);
        meld_free_text(error);
        return 2;
    }
    const char *request = "{\"agent\": \"ada\", \"action\": \"readRecord\", \"args\": [\"patientFile\"]}";
    meld_verdict verdict = meld_decide(bundle, request, strlen(request));
    printf("%s (%s)\n", meld_is_permitted(verdict) ? "go ahead" : "stop", verdict.reason);
    meld_free(bundle);
    return meld_is_permitted(verdict) ? 0 : 1;
}
