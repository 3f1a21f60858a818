//go:build linux && live

package live_test

import (
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
)

var (
	provider = flag.String("provider", "", "test this provider, with its key from the environment, in place of local servers")
	model    = flag.String("model", "", "the provider's model, if not its default")
	servers  = flag.String("servers", "", "the folder in which `task install:live` has put the servers and the model")
)

// A service is a model on one protocol.
type service struct {
	// settings is a config.yaml, and env has its key.
	settings string
	env      []string
	window   int
	folder   string
	// slow says that the model takes minutes over each new prompt, and so gets only the tests that share one.
	slow bool
}

func eachService(t *testing.T, test func(*testing.T, service)) {
	if *provider != "" {
		const window = 8192 // Filling the real one would cost dollars.
		settings := fmt.Sprintf("model: {provider: %q, name: %q}\nproviders: {%[1]q: {contextWindow: %[3]d}}\n", *provider, *model, window)
		test(t, service{settings, slices.DeleteFunc(os.Environ(), regexp.MustCompile(`^(HOME|AX_HOME|AXCREW_\w+)=`).MatchString), window, t.TempDir(), false})
		return
	}
	const window = 4096
	for _, server := range []struct {
		name, model string
		start       func(m *crewtest.Machine, address string, window int)
	}{
		{"ollama", "small", startOllama},
		{"ollama", "tiny", startOllama},
		{"llamacpp", "tiny", startLlamaCpp}, // conda-forge's build reads about ten tokens a second of the other.
	} {
		t.Run(server.name+"-"+server.model, func(t *testing.T) {
			t.Parallel()
			address, folder := crewtest.FreeAddress(), t.TempDir()
			server.start(crewtest.NewMachine(t), address, window)
			crewtest.Eventually(t, func() bool { return answers("http://" + address + "/v1/models") })
			for _, api := range []string{"chat", "responses", "anthropic"} {
				// The window is left for ax to find out.
				settings := fmt.Sprintf("model: {provider: %[1]s, name: %s}\nproviders: {%[1]s: {api: %[3]s, baseURL: 'http://%s/v1', maxOutputTokens: 120}}\n", server.name, server.model, api, address)
				t.Run(api, func(t *testing.T) { test(t, service{settings, nil, window, folder, server.model == "small"}) })
			}
		})
	}
}

func answers(url string) bool {
	res, err := http.Get(url)
	return err == nil && res.Body.Close() == nil && res.StatusCode == http.StatusOK
}

func startOllama(m *crewtest.Machine, address string, window int) {
	m.Env = append(m.Env, "OLLAMA_HOST="+address, "OLLAMA_MODELS="+*servers+"/models", "OLLAMA_NO_CLOUD=1", "OLLAMA_NOPRUNE=1",
		"OLLAMA_NUM_PARALLEL=4", // Each place keeps a prompt that it has read.
		"OLLAMA_CONTEXT_LENGTH="+strconv.Itoa(window))
	m.StartInstalled(*servers+"/ollama/bin/ollama", "serve")
}

func startLlamaCpp(m *crewtest.Machine, address string, window int) {
	host, port, _ := net.SplitHostPort(address)
	template, _ := filepath.Abs("testdata/chat.jinja")
	m.StartInstalled(*servers+"/llamacpp/bin/llama-server", "--host", host, "--port", port, "--offline", "--model", *servers+"/tiny.gguf", "--alias", "tiny",
		"--ctx-size", strconv.Itoa(window), "--parallel", "1", "--threads", strconv.Itoa((runtime.NumCPU()+2)/3), "--temp", "0", "--chat-template-file", template)
}
