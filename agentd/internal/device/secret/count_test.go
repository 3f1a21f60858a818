package secret

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"strings"
	"testing"
)

func gzipped(data []byte) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write(data)
	_ = w.Close()
	return b.Bytes()
}

func zipped(data []byte) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	file, _ := w.Create("f")
	_, _ = file.Write(data)
	_ = w.Close()
	return b.Bytes()
}

func tarred(data []byte) []byte {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	_ = w.WriteHeader(&tar.Header{Name: "f", Size: int64(len(data))})
	_, _ = w.Write(data)
	_ = w.Close()
	return b.Bytes()
}

func TestArchivesAreLookedIntoWithinABound(t *testing.T) {
	const token = "a-token-in-an-archive"
	text := []byte(strings.Repeat("token="+token+"\n", 50))
	padded := append(make([]byte, 4<<20), text...)
	for name, c := range map[string]struct {
		file  []byte
		found bool
	}{
		"gzip":                  {gzipped(text), true},
		"zip":                   {zipped(text), true},
		"a jar in a tar.gz":     {gzipped(tarred(zipped(text))), true},
		"cut short":             {gzipped(text)[:len(gzipped(text))-6], true},
		"mostly zeros":          {gzipped(padded), true},
		"no archive after all":  {[]byte("PK\x03\x04" + token), true},
		"without the secret":    {gzipped(tarred(zipped([]byte("other")))), false},
		"too much for its size": {gzipped(gzipped(padded)), false},
	} {
		counts, err := matcherOf(token).Count(bytes.NewReader(c.file), int64(len(c.file)))
		if err != nil || len(counts) > 0 != c.found {
			t.Errorf("%s: got %v, %v", name, counts, err)
		}
	}
}
