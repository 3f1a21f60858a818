//go:build linux && toolchains

package e2e_test

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

func TestJavaScriptSubscriber(t *testing.T) {
	t.Parallel()
	checkSubscriber(t, "node", "--experimental-websocket", "../docs/examples/subscribe.mjs")
}

func TestActionKeepsItsInputsAsText(t *testing.T) {
	t.Parallel()
	source, err := os.ReadFile("../deploy/github-action/action.yml")
	crewtest.Must(t, err)
	var action struct {
		Runs struct {
			Steps []struct {
				Run string
				Env map[string]string
			}
		}
	}
	crewtest.Must(t, yaml.Load(source, &action))
	step, crew := action.Runs.Steps[0], crewtest.Start(t)
	crewtest.Equal(t, strings.Contains(step.Run, "${{"), false)
	const title = `a "b" $(echo c); d,*`
	crew.Write("-ci.yaml", crewtest.Manifest(proto.KindWorkflow, "ci", "{params: {title: , n: }, tasks: [{name: join}]}"))
	inputs := map[string]string{
		"url": crew.Credentials.URL, "token": crew.Axcrew("token", "create", "--role", "ci"),
		"workflow": "-ci.yaml", "params": "title=" + title + "\n\nn=1\r\n", "on-approval": "wait", "junit": "a report.xml",
	}
	cmd := exec.CommandContext(crew.Context(), "bash", "-eo", "pipefail", "-c", step.Run)
	cmd.Dir, cmd.Env, cmd.Stderr = crew.Home, []string{"PATH=" + filepath.Dir(crewtest.Program("axcrew"))}, t.Output()
	for name, value := range step.Env {
		cmd.Env = append(cmd.Env, name+"="+inputs[strings.TrimSuffix(strings.TrimPrefix(value, "${{ inputs."), " }}")])
	}
	crewtest.Must(t, cmd.Run())
	params := crewtest.Decode[[]proto.Run](t, crew.Axcrew("get", "runs", "-o", "json"))[0].Params
	crewtest.Equal(t, params["title"]+params["n"], title+"1")
	_, err = os.Stat(filepath.Join(crew.Home, "a report.xml"))
	crewtest.Must(t, err)
}

// startNginx runs the documented configuration on address. It returns the file of a certificate for 127.0.0.1.
func startNginx(t *testing.T, address, gateway string) string {
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	crewtest.Must(t, err)
	site, err := os.ReadFile("../deploy/nginx.conf")
	crewtest.Must(t, err)
	m := crewtest.NewMachine(t)
	certificate := m.Write("fullchain.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})))
	m.Write("privkey.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	config := `daemon off; master_process off; pid nginx.pid; events {} http { access_log off;
client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
`
	config += strings.NewReplacer("listen 443", "listen "+address, "127.0.0.1:8765", gateway, "/etc/ssl/crew", m.Home).Replace(string(site)) + "}"
	nginx := exec.Command("/usr/sbin/nginx", "-p", m.Home, "-e", "stderr", "-c", m.Write("nginx.conf", config))
	nginx.Stderr = t.Output()
	crewtest.Must(t, nginx.Start())
	t.Cleanup(func() {
		_ = nginx.Process.Signal(syscall.SIGTERM)
		_ = nginx.Wait()
	})
	crewtest.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return certificate
}

func TestBehindNginx(t *testing.T) {
	t.Parallel()
	_, port, _ := net.SplitHostPort(crewtest.FreeAddress())
	address := "127.0.0.1:" + port
	crew := crewtest.Start(t, "--url", "https://"+address)
	trust := "SSL_CERT_FILE=" + startNginx(t, address, crew.Address())
	laptop, ci := crewtest.NewMachine(t), crewtest.NewMachine(t)
	laptop.Env = append(laptop.Env, trust)
	laptop.Run("ax", "crew", "pair", crew.Axcrew("invite"))
	laptop.Start("ax", "crew", "connect").AwaitSaid("msg=connected")

	large := make([]byte, 8<<20)
	rand.Read(large)
	repo := crewtest.NewRepo(t, "large", string(large))
	ci.Env = append(ci.Env, trust, "AXCREW_URL=https://"+address, "AXCREW_TOKEN="+crew.Axcrew("token", "create", "--role", "ci"))
	file := ci.File("- {name: copy, run: 'cp large kept; wc -c <kept', artifacts: [kept], commit: false}")
	crewtest.Contains(t, ci.Run("axcrew", "run", file, "--repo", repo.Dir), fmt.Sprint(len(large)))

	guess := func(from, claims string) int {
		dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(from)}}
		transport := http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
		req, _ := http.NewRequest(http.MethodPost, "https://"+address+pairing.RedeemPath, strings.NewReader(`{"secret": "wrong", "name": "x"}`))
		req.Header.Set("X-Forwarded-For", claims)
		resp, err := transport.RoundTrip(req)
		crewtest.Must(t, err)
		defer resp.Body.Close()
		return resp.StatusCode
	}
	status := 0
	for i := 0; i < 30 && status != http.StatusTooManyRequests; i++ {
		status = guess("127.0.0.2", fmt.Sprint("127.0.1.", i))
	}
	crewtest.Equal(t, status, http.StatusTooManyRequests)
	crewtest.Equal(t, guess("127.0.0.3", "127.0.0.2"), http.StatusUnauthorized)
}
