internal import CGLib
internal import CGnuTLS
import CloudKitModel

package func sha256(_ bytes: [UInt8]) -> [UInt8] {
  let checksum = g_checksum_new(G_CHECKSUM_SHA256)
  defer { g_checksum_free(checksum) }
  g_checksum_update(checksum, bytes, gssize(bytes.count))
  var digest = [UInt8](repeating: 0, count: 32)
  var count = gsize(digest.count)
  g_checksum_get_digest(checksum, &digest, &count)
  return digest
}

/// A short name for `text` that is safe in a path.
package func fingerprint(_ text: String) -> String {
  sha256(Array(text.utf8)).prefix(12).hexadecimal
}

/// A P-256 private key.
public final class SigningKey: @unchecked Sendable {
  private var key: gnutls_privkey_t?

  /// Reads `EC PRIVATE KEY` (SEC 1) or `PRIVATE KEY` (PKCS #8).
  public init(pem: String) throws(PlatformError) {
    gnutls_privkey_init(&key)
    // GnuTLS skips white space, but not the kind that a web page indents with.
    let text = pem.replacingScalars { $0 == "\u{A0}" ? " " : nil }
    let status = withDatum(Array(text.utf8)) {
      gnutls_privkey_import_x509_raw(key, $0, GNUTLS_X509_FMT_PEM, nil, 0)
    }
    guard status != GNUTLS_E_DECRYPTION_FAILED else {
      throw PlatformError("the key has a passphrase. Remove it with: openssl ec -in OLD -out NEW")
    }
    guard status >= 0 else {
      throw PlatformError(
        "there is no whole PEM block that begins with BEGIN … PRIVATE KEY. Copy the key's file again"
      )
    }
    var bits: UInt32 = 0
    guard gnutls_privkey_get_pk_algorithm(key, &bits) == GNUTLS_PK_ECDSA.rawValue,
      bits == 256
    else {
      throw PlatformError(
        "this is not a P-256 key. Make one with: openssl ecparam -name prime256v1 -genkey -noout")
    }
  }

  deinit { gnutls_privkey_deinit(key) }

  /// ECDSA over SHA-256, in DER.
  public func sign(_ message: [UInt8]) throws(PlatformError) -> [UInt8] {
    var signature = gnutls_datum_t()
    let status = withDatum(message) {
      gnutls_privkey_sign_data(key, GNUTLS_DIG_SHA256, 0, $0, &signature)
    }
    guard status >= 0 else { throw PlatformError(String(cString: gnutls_strerror(status))) }
    defer { shim_gnutls_free(signature.data) }
    return Array(UnsafeBufferPointer(start: signature.data, count: Int(signature.size)))
  }
}

/// The public half of a ``SigningKey``.
package final class VerifyingKey: @unchecked Sendable {
  private var key: gnutls_pubkey_t?

  package init(pem: String) throws(PlatformError) {
    gnutls_pubkey_init(&key)
    guard withDatum(Array(pem.utf8), { gnutls_pubkey_import(key, $0, GNUTLS_X509_FMT_PEM) }) >= 0
    else { throw PlatformError("this is no public key. Make one with: openssl ec -in KEY -pubout") }
  }

  deinit { gnutls_pubkey_deinit(key) }

  package func verifies(_ signature: [UInt8], of message: [UInt8]) -> Bool {
    withDatum(message) { message in
      withDatum(signature) {
        gnutls_pubkey_verify_data2(key, GNUTLS_SIGN_ECDSA_SHA256, 0, message, $0)
      }
    } >= 0
  }
}

/// Throws unless `pem` holds a certificate and the private key that belongs to it.
func checkKeyPair(pem: String) throws(PlatformError) {
  var credentials: gnutls_certificate_credentials_t?
  gnutls_certificate_allocate_credentials(&credentials)
  defer { gnutls_certificate_free_credentials(credentials) }
  let status = withDatum(Array(pem.utf8)) {
    gnutls_certificate_set_x509_key_mem(credentials, $0, $0, GNUTLS_X509_FMT_PEM)
  }
  guard status >= 0 else { throw PlatformError(String(cString: gnutls_strerror(status))) }
}

func withDatum(_ bytes: [UInt8], _ body: (UnsafePointer<gnutls_datum_t>) -> Int32) -> Int32 {
  var copy = bytes
  return copy.withUnsafeMutableBufferPointer { buffer in
    withUnsafePointer(
      to: gnutls_datum_t(data: buffer.baseAddress, size: UInt32(buffer.count)), body)
  }
}
