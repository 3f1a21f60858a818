//go:build linux && long

package e2e_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
)

// debian13 returns the path of a program that `task install:debian13` has unpacked.
func debian13(name string) string { return filepath.Join(crewtest.Root, "bin/.debian13/usr/bin", name) }

func TestACertificateIsOrderedFromPebbleAndRenewed(t *testing.T) {
	t.Parallel()
	const name, seconds = "crew.example.test", 12
	m, management, names, gateway := crewtest.NewMachine(t), crewtest.FreeAddress(), crewtest.FreeAddress(), crewtest.FreeAddress()
	host, port, _ := net.SplitHostPort(gateway)
	borrowed := httptest.NewTLSServer(nil) // for its certificate, and the address that this is for
	borrowed.Close()
	authority := borrowed.Listener.Addr().String()
	key, err := x509.MarshalPKCS8PrivateKey(borrowed.TLS.Certificates[0].PrivateKey)
	crewtest.Must(t, err)
	certFile := m.Write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: borrowed.Certificate().Raw})))
	keyFile := m.Write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	m.Env = append(m.Env, "PEBBLE_VA_NOSLEEP=1", "SSL_CERT_FILE="+certFile)
	m.StartInstalled(debian13("pebble-challtestsrv"), "-dns01", names, "-defaultIPv4", host, "-defaultIPv6", "",
		"-http01", "", "-https01", "", "-tlsalpn01", "", "-doh", "", "-management", management).AwaitSaid("Starting challenge servers")
	m.StartInstalled(debian13("pebble"), "-dnsserver", names, "-config", m.Write("pebble.json", fmt.Sprintf(
		`{"pebble": {"listenAddress": %q, "certificate": %q, "privateKey": %q, "tlsPort": %s, "certificateValidityPeriod": %d}}`,
		authority, certFile, keyFile, port, seconds))).AwaitSaid("ACME directory available")
	m.Start("axcrew", "up", "--listen", gateway, "--url", "https://"+name+":"+port, "--acme-directory", "https://"+authority+"/dir").AwaitSaid("The gateway is up")

	served := func() *x509.Certificate {
		conn, err := tls.Dial("tcp", gateway, &tls.Config{ServerName: name, InsecureSkipVerify: true}) // Pebble makes a new root at each start.
		crewtest.Must(t, err)
		defer conn.Close()
		leaf := conn.ConnectionState().PeerCertificates[0]
		crewtest.Must(t, leaf.VerifyHostname(name))
		crewtest.Contains(t, leaf.Issuer.CommonName, "Pebble")
		return leaf
	}
	first := served()
	crewtest.Eventually(t, func() bool {
		kept, _ := os.ReadFile(filepath.Join(m.Home, ".axcrew/gateway/acme", name))
		_, chain := pem.Decode(kept) // The key comes first.
		leaf, _ := pem.Decode(chain)
		return leaf != nil && string(leaf.Bytes) != string(first.Raw)
	})
	crewtest.Eventually(t, func() bool { return served().NotAfter.After(first.NotAfter) })
}

func TestNtfyShowsAnApprovalToThoseWithItsToken(t *testing.T) {
	t.Parallel()
	crew, server, address := crewtest.Start(t), crewtest.NewMachine(t), crewtest.FreeAddress()
	server.Env = append(server.Env, "NTFY_AUTH_FILE="+server.Home+"/users.db", "NTFY_AUTH_DEFAULT_ACCESS=deny-all", "NTFY_PASSWORD=tried",
		"NTFY_CACHE_FILE="+server.Home+"/cache.db") // In memory, a poll can make a message fail.
	server.StartInstalled(debian13("ntfy"), "serve", "--listen-http", address).AwaitSaid("Listening on")
	server.StartInstalled(debian13("ntfy"), "user", "add", "--role=admin", "owner").Expect(0)
	add := server.StartInstalled(debian13("ntfy"), "token", "add", "owner")
	add.Expect(0)
	token := strings.Fields(add.Stdout.String() + add.Stderr.String())[1]

	// The two are told of different events, since ntfy can take one of two requests at once from an address for the other's user.
	crew.Axcrew("notify", "add", "stranger", "http://"+address+"/other", "--format", "ntfy", "--on", "run.completed")
	crew.Env = append(crew.Env, "AXCREW_NOTIFY_SECRET="+token)
	crew.Axcrew("notify", "add", "phone", "http://"+address+"/crew", "--format", "ntfy", "--on", "permission.requested")
	asked := crew.Submit(`- {name: gate, approval: "Ship café ☕?"}`).AwaitApproval(1)

	var shown []byte
	crewtest.Eventually(t, func() bool {
		resp, err := http.Get("http://owner:tried@" + address + "/crew/json?poll=1")
		crewtest.Must(t, err)
		defer resp.Body.Close()
		shown, _ = io.ReadAll(resp.Body)
		return len(shown) > 0
	})
	type message struct{ Title, Message, Click string }
	crewtest.Equal(t, crewtest.Decode[message](t, string(shown)),
		message{"Approval needed", "test / gate: Ship café ☕?", crew.Credentials.URL + "/#/?approval=" + string(asked.RequestID)})
	crew.Axcrew("approve", string(asked.RequestID))
	crewtest.Eventually(t, func() bool { return strings.Contains(crew.Axcrew("get", "notifiers"), "403") })
}
