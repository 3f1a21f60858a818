package toolchain

import (
	"bytes"
	"encoding/pem"
	"os"
	"path/filepath"
	"slices"
)

// bundleVariables each name a file of certificate authorities, for one tool or another.
var bundleVariables = []string{
	"SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "PIP_CERT", "CARGO_HTTP_CAINFO",
	"AWS_CA_BUNDLE", "NIX_SSL_CERT_FILE", "DENO_CERT", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", "HTTPLIB2_CA_CERTS",
}

// folderVariable names folders of such files.
const folderVariable = "SSL_CERT_DIR"

// systemBundles are where systems keep the authorities that they trust.
var systemBundles = []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}

// Trust is the certificate authorities that this process's variables name.
type Trust struct {
	// Bundle holds them and the system's, without any key that was in the same file. It is nil if they name only the system's.
	Bundle []byte
	// system holds the variables that name the system's.
	system []string
}

// FindTrust passes over a file that cannot be read, as most tools do.
func FindTrust() (t Trust) {
	var files []string
	for _, name := range append(slices.Clone(bundleVariables), folderVariable) {
		for _, path := range filepath.SplitList(os.Getenv(name)) {
			if slices.ContainsFunc(systemBundles, func(bundle string) bool { return path == bundle || path == filepath.Dir(bundle) }) {
				t.system = append(t.system, name+"="+path)
				continue
			}
			entries, _ := os.ReadDir(path)
			for _, entry := range entries {
				files = append(files, filepath.Join(path, entry.Name()))
			}
			files = append(files, path)
		}
	}
	if files == nil {
		return t
	}
	seen := map[string]bool{}
	for _, file := range append(files, systemBundles...) {
		data, _ := os.ReadFile(file)
		for block, rest := pem.Decode(bytes.TrimPrefix(data, []byte("\uFEFF"))); block != nil; block, rest = pem.Decode(rest) {
			if block.Type == "CERTIFICATE" && !seen[string(block.Bytes)] {
				seen[string(block.Bytes)] = true
				t.Bundle = append(t.Bundle, pem.EncodeToMemory(block)...)
			}
		}
	}
	return t
}

// Env returns the variables that make tools trust the same, given where they can read the Bundle.
func (t Trust) Env(bundle string) (env []string) {
	if t.Bundle == nil {
		return t.system
	}
	for _, name := range bundleVariables {
		env = append(env, name+"="+bundle)
	}
	return env
}
