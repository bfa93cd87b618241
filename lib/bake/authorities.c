#include "bake/authorities.h"

#include "base/text_file.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

enum { FILE_MAX = 4 * MIB };

/* Frees the certificate. */
static int add(struct strings *list, X509 *certificate, const char *path)
{
    BIO *out = BIO_new(BIO_s_mem());
    char subject[256], *bytes;
    bool signs = X509_check_ca(certificate);

    X509_NAME_oneline(X509_get_subject_name(certificate), subject, sizeof subject);
    PEM_write_bio_X509(out, certificate);
    size_t length = (size_t)BIO_get_mem_data(out, &bytes);
    strings_add(list, xstrndup(bytes, length));
    BIO_free(out);
    X509_free(certificate);
    return signs ? 0
                 : fail(ERROR_USAGE,
                        "--ca: in %s, %s is not a CA's certificate; give the one that signed it",
                        path, subject);
}

/* OpenSSL passes over a block whose first line it cannot read, so the blocks are counted too. */
static int add_pem(struct strings *list, const char *path)
{
    AUTO_STRINGS struct strings lines = {0};
    AUTO_BUF struct buf text = {0};
    int marks = 0, found = 0, result = 0;

    if (lines_load(path, &lines) < 0)
        return fail_within(ERROR_USAGE, "--ca takes PEM or DER");
    for (size_t i = 0; i < lines.count; i++) {
        AUTO_FREE char *line = lines_trimmed(lines.item[i], strlen(lines.item[i]));
        marks += strstr(line, " CERTIFICATE-") != NULL;
        if (*line)
            buf_printf(&text, "%s\n", line);
    }
    BIO *in = BIO_new_mem_buf(buf_text(&text), (int)text.length);
    for (X509 *each; result == 0 && (each = PEM_read_bio_X509_AUX(in, NULL, NULL, "")); found++)
        result = add(list, each, path);
    BIO_free(in);
    ERR_clear_error();
    if (result == 0 && 2 * found < marks)
        return fail(ERROR_USAGE, "--ca: a certificate in %s is damaged", path);
    if (result == 0 && !found)
        return fail(ERROR_USAGE, "--ca: %s holds no certificate", path);
    return result;
}

int authorities_load(const struct strings *paths, struct strings *certificates)
{
    STRINGS_EACH (path, *paths) {
        AUTO_BUF struct buf bytes = {0};
        if (file_read(AT_FDCWD, path, FILE_MAX, &bytes) < 0)
            return fail_within(ERROR_USAGE, "--ca");
        const unsigned char *der = (const unsigned char *)buf_text(&bytes);
        X509 *single = d2i_X509(NULL, &der, (long)bytes.length);
        if ((single ? add(certificates, single, path) : add_pem(certificates, path)) < 0)
            return -1;
    }
    return 0;
}
