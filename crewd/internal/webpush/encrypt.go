package webpush

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/axcrew/axcrew/proto"
)

const (
	authBytes = 16
	saltBytes = 16
	// recordBytes is the most that a push service must accept. A message is one record.
	recordBytes = 4096
	// lastRecord follows the plain text of the last record.
	lastRecord = 2
)

// receiver is a browser's keys.
type receiver struct {
	public *ecdh.PublicKey
	auth   []byte
}

func receiverOf(s proto.PushSubscription) (receiver, error) {
	point, _ := base64.RawURLEncoding.DecodeString(s.PublicKey)
	auth, _ := base64.RawURLEncoding.DecodeString(s.Auth)
	public, err := ecdh.P256().NewPublicKey(point)
	if err != nil || len(auth) != authBytes {
		return receiver{}, errors.New("a subscription needs a P-256 public key and 16 bytes of auth, in unpadded base64url")
	}
	return receiver{public, auth}, nil
}

// encrypt follows RFC 8291. The sender's key and the salt must be new for each message.
func (r receiver) encrypt(message []byte, sender *ecdh.PrivateKey, salt []byte) ([]byte, error) {
	shared, err := sender.ECDH(r.public)
	if err != nil {
		return nil, err
	}
	senderPoint := sender.PublicKey().Bytes()
	material, materialErr := hkdf.Key(sha256.New, shared, r.auth, "WebPush: info\x00"+string(r.public.Bytes())+string(senderPoint), 32)
	key, keyErr := hkdf.Key(sha256.New, material, salt, "Content-Encoding: aes128gcm\x00", 16)
	nonce, nonceErr := hkdf.Key(sha256.New, material, salt, "Content-Encoding: nonce\x00", 12)
	block, blockErr := aes.NewCipher(key)
	if err := errors.Join(materialErr, keyErr, nonceErr, blockErr); err != nil {
		return nil, err
	}
	gcm, err := cipher.NewGCM(block)
	if err != nil {
		return nil, err
	}
	header := slices.Concat(salt, binary.BigEndian.AppendUint32(nil, recordBytes), []byte{byte(len(senderPoint))}, senderPoint)
	return gcm.Seal(header, nonce, append(slices.Clip(message), lastRecord), nil), nil
}
