internal import CGnuTLS

/// AES-256-GCM under a key that is made from a secret of high entropy.
package final class SealingKey {
  private static let (nonceSize, tagSize) = (12, 16)

  private var cipher: gnutls_aead_cipher_hd_t?

  package init(secret: String) throws(PlatformError) {
    let status = withDatum(sha256(Array(secret.utf8))) {
      gnutls_aead_cipher_init(&cipher, GNUTLS_CIPHER_AES_256_GCM, $0)
    }
    guard status >= 0 else { throw PlatformError(String(cString: gnutls_strerror(status))) }
  }

  deinit { cipher.map(gnutls_aead_cipher_deinit) }

  package func seal(_ text: String) throws(PlatformError) -> [UInt8] {
    let nonce = [UInt8].random(count: Self.nonceSize)
    let plain = Array(text.utf8)
    var size = plain.count + Self.tagSize
    var sealed = [UInt8](repeating: 0, count: size)
    let status = gnutls_aead_cipher_encrypt(
      cipher, nonce, nonce.count, nil, 0, Self.tagSize, plain, plain.count, &sealed, &size)
    guard status >= 0 else { throw PlatformError(String(cString: gnutls_strerror(status))) }
    return nonce + sealed
  }

  /// `nil` unless this key sealed exactly these bytes.
  package func open(_ bytes: [UInt8]) -> String? {
    let nonce = Array(bytes.prefix(Self.nonceSize))
    let sealed = Array(bytes.dropFirst(Self.nonceSize))
    guard sealed.count > Self.tagSize else { return nil }
    var size = sealed.count
    var plain = [UInt8](repeating: 0, count: size)
    let status = gnutls_aead_cipher_decrypt(
      cipher, nonce, nonce.count, nil, 0, Self.tagSize, sealed, sealed.count, &plain, &size)
    return status < 0 ? nil : String(decoding: plain.prefix(size), as: UTF8.self)
  }
}
