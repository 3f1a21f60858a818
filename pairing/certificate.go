package pairing

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"encoding/pem"
	"fmt"
	"path/filepath"
	"time"

	"github.com/axcrew/axcrew/proto/privatefile"
)

// CertificatePin is the SHA-256 hash of a certificate's public key, in hex. Plain HTTP has the empty pin.
type CertificatePin string

// PinOf returns the pin that accepts cert.
func PinOf(cert *x509.Certificate) CertificatePin {
	sum := sha256.Sum256(cert.RawSubjectPublicKeyInfo)
	return CertificatePin(hex.EncodeToString(sum[:]))
}

// CertificateFile is the name under which [Certificate] keeps the certificate and its key.
const CertificateFile = "certificate.pem"

// Certificate returns the gateway's own certificate, which it creates in dir the
// first time. Clients know it by its pin, so it names no host and serves at any address.
func Certificate(dir string) (tls.Certificate, CertificatePin, error) {
	path := filepath.Join(dir, CertificateFile)
	data, err := privatefile.LoadOrCreate(path, newCertificate)
	if err != nil {
		return tls.Certificate{}, "", err
	}
	cert, err := tls.X509KeyPair(data, data)
	if err != nil {
		return tls.Certificate{}, "", fmt.Errorf("%s is damaged: %w. Restore it, or delete it and pair every device again", path, err)
	}
	return cert, PinOf(cert.Leaf), nil
}

// newCertificate returns a certificate and its key as one file, so that they cannot be parted.
// The key is ECDSA because browsers do not accept Ed25519.
func newCertificate() ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "AXCrew gateway"},
		NotBefore:   now.AddDate(0, 0, -1),
		NotAfter:    now.AddDate(100, 0, 0),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	return append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})...), nil
}
