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

func nested(data []byte, depth int) []byte {
	for range depth {
		data = zipped(data)
	}
	return data
}

func TestArchivesAreLookedIntoWithinABound(t *testing.T) {
	const token = "a-token-in-an-archive"
	text := []byte(strings.Repeat("token="+token+"\n", 50))
	padded := append(make([]byte, 4<<20), text...)
	found := matcherOf(token).CountText(token).Beyond(nil)
	for name, c := range map[string]struct {
		file []byte
		want string
	}{
		"gzip":                  {gzipped(text), found},
		"zip":                   {zipped(text), found},
		"a jar in a tar.gz":     {gzipped(tarred(zipped(text))), found},
		"cut short":             {gzipped(text)[:len(gzipped(text))-6], found},
		"mostly zeros":          {gzipped(padded), found},
		"no archive after all":  {[]byte("PK\x03\x04" + token), found},
		"without the secret":    {gzipped(tarred(zipped([]byte("other")))), ""},
		"a tar.gz of zeros":     {gzipped(tarred(make([]byte, 16<<20))), ""},
		"too much for its size": {gzipped(gzipped(padded)), unsearched},
		"too deep":              {nested(text, maxDepth+2), unsearched},
		"as deep as may be":     {nested([]byte("other"), maxDepth), ""},
	} {
		counts, err := matcherOf(token).Count(bytes.NewReader(c.file), int64(len(c.file)))
		if err != nil || counts.Beyond(Counts{unsearched: 1}) != c.want {
			t.Errorf("%s: got %v, %v", name, counts, err)
		}
	}
}
