package provider

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/agent/model/wire"
)

func TestServerIsAskedForItsWindow(t *testing.T) {
	const listed = `{"data": [{"id": "other", "max_model_len": 1}, {"id": "small"}]}`
	for name, c := range map[string]struct {
		answers map[string]string
		want    int
	}{
		"vLLM":      {map[string]string{"/v1/models": `{"data": [{"id": "other", "max_model_len": 1}, {"id": "small", "max_model_len": 9000}]}`}, 9000},
		"llama.cpp": {map[string]string{"/v1/models": `{"data": [{"id": "file.gguf", "meta": {"n_ctx": 9000, "n_ctx_train": 1}}]}`}, 9000},
		"Ollama":    {map[string]string{"/v1/models": listed, "/api/generate": `{}`, "/api/ps": `{"models": [{"name": "small:latest", "context_length": 9000}]}`}, 9000},
		"LM Studio": {map[string]string{"/v1/models": listed, "/api/v0/models": `{"data": [{"id": "small", "max_context_length": 1, "loaded_context_length": 9000}]}`}, 9000},
		"silent":    {map[string]string{"/v1/models": listed}, 0},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, c.answers[r.URL.Path]) }))
		if got, err := window(t.Context(), wire.Service{BaseURL: server.URL + "/v1", Model: "small"}); got != c.want || err != nil {
			t.Errorf("%s gives %d, %v", name, got, err)
		}
		server.Close()
	}
}
