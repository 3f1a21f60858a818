//go:build unix

package files

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
)

func TestAnEditChangesOnlyTheBytesThatItNames(t *testing.T) {
	for _, c := range [][4]string{
		{bom + "a\r\nb\r\nc", "a\nb\nc", "a\nB\nx\nc", bom + "a\r\nB\r\nx\r\nc"},
		{"a\r\nb", "b\n", "c\nd\n", "a\r\nc\r\nd"},
		{"a\r\nb\r\n", "a", "a\nx", "a\r\nx\r\nb\r\n"},
		{"a\r\nb\r\n", "\nb", "", "a\r\n"},
		{"a\nb\r\nc\nd\r\n", "a\nb\nc\n", "A\nb\nc\n", "A\nb\r\nc\nd\r\n"},
		{"a\r\nb\r\n", "a\r\n", "a\n", "a\nb\r\n"},
		{"\xff x\r \xfe", "x", "y", "\xff y\r \xfe"},
		{"x\r\nx\r\nxx", "x", "yy", "yy\r\nyy\r\nyyyy"},
	} {
		if got, err := replace(c[0], c[1], c[2], true); err != nil || got != c[3] {
			t.Errorf("%q: got %q, %v", c, got, err)
		}
	}
}

func TestAMissSaysWhereToLook(t *testing.T) {
	const text = "func a() {\n\treturn 1\n}\nfunc b() {\n\treturn 2\n}\n"
	for old, want := range map[string]string{
		"return":                   "2 times, at lines [2 5]",
		"func b() {\n    return 2": "4\tfunc b() {\n5\t\treturn 2",
		"zzz":                      "nor anything like it",
	} {
		if _, err := replace(text, old, "", false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", old, err)
		}
	}
}

type folder struct {
	*testing.T
	dir string
}

func newFolder(t *testing.T, files map[string]string) folder {
	f := folder{t, t.TempDir()}
	for name, content := range files {
		var err error
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			err = os.Symlink(target, filepath.Join(f.dir, name))
		} else {
			err = os.WriteFile(filepath.Join(f.dir, name), []byte(content), 0o700)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return f
}

// use checks that a call's result, or its error, contains want.
func (f folder) use(name, arguments, want string) (result tool.Result) {
	f.Helper()
	fsys := hostfs.New(f.dir, []string{"locked"}, nil)
	defer fsys.Close()
	for _, t := range Tools(tool.Workspace{FS: fsys, Root: "/workspace"}) {
		if t.Name != name {
			continue
		}
		plan, err := t.Plan(arguments)
		if err == nil {
			result, err = plan.Run(f.Context(), tool.Env{Room: 200})
		}
		if err != nil {
			result.Text = err.Error()
		}
	}
	if !strings.Contains(result.Text, want) {
		f.Errorf("%s: got %q, want %q", arguments, result.Text, want)
	}
	return result
}

func (f folder) want(name, content string) {
	f.Helper()
	if got, _ := os.ReadFile(filepath.Join(f.dir, name)); string(got) != content {
		f.Errorf("%s holds %q, want %q", name, got, content)
	}
}

func TestAPatchIsAllOrNothing(t *testing.T) {
	f := newFolder(t, map[string]string{"a": "one", "b": "two", "locked": "x"})
	const good = `{"edits":[{"path":"a","old":"one","new":"1"},{"path":"./a","old":"1","new":"11"},{"path":"b","new":null,"all":null,"delete":true},{"path":"d/c","old":"","new":"3"}`
	for _, bad := range []string{`{"path":"a","old":"one","new":""}`, `{"path":"locked","old":"x","new":"y"}`, `{"path":"a","old":"","new":"y"}`} {
		f.use("patch", good+","+bad+"]}", "nothing was changed")
		f.want("a", "one")
		f.want("b", "two")
		f.want("d/c", "")
	}
	f.use("patch", `{"edits":[{"path":"a","old":"one"}]}`, "needs either")
	f.use("patch", good+"]}", "Changed a\nDeleted b\nCreated d/c")
	f.want("a", "11")
}

func TestModesAndLinksAreKept(t *testing.T) {
	outside := newFolder(t, map[string]string{"secret": "old"})
	f := newFolder(t, map[string]string{
		"run.sh": "old", "link": "-> run.sh", "loop": "-> loop", "out": "-> " + outside.dir + "/secret", "up": "-> ../" + filepath.Base(outside.dir),
	})
	f.use("patch", `{"edits":[{"path":"/workspace/link","old":"old","new":"new"}]}`, "Changed run.sh")
	f.use("patch", `{"edits":[{"path":"link","delete":true}]}`, "it is a link")
	f.want("run.sh", "new")
	info, _ := os.Stat(filepath.Join(f.dir, "run.sh"))
	if target, _ := os.Readlink(filepath.Join(f.dir, "link")); target != "run.sh" || info.Mode() != 0o700 {
		t.Errorf("the link leads to %q, and the mode is %s", target, info.Mode())
	}
	for _, name := range []string{"out", "up/secret", "../x", "/workspace2/x", outside.dir + "/secret"} {
		f.use("filesystem", `{"operation":"write","content":"new","path":"`+name+`"}`, "outside the workspace")
		f.use("filesystem", `{"operation":"read","path":"`+name+`"}`, "outside the workspace")
	}
	f.use("filesystem", `{"operation":"read","path":"loop"}`, "too many links")
	outside.want("secret", "old")
}

func TestReading(t *testing.T) {
	f := newFolder(t, map[string]string{"a": bom + "x\r\ny\r\nz", "long": strings.Repeat("123456789\n", 99), "p.png": "\x89PNG\r\n\x1a\n\x00"})
	f.use("filesystem", `{"operation":"read","path":"a"}`, "1\tx\n2\ty\n3\tz\n")
	f.use("filesystem", `{"operation":"read","path":"a","start_line":4}`, "lines 1 to 3")
	f.use("filesystem", `{"operation":"read","path":"long"}`, "10\t123456789\n[99 lines in all; read on with start_line 11]")
	f.use("filesystem", `{"operation":"read","path":"p.png"}`, "binary")
	f.use("filesystem", `{"operation":"list"}`, "a\nlong\np.png\n")
	f.use("view_image", `{"path":"a"}`, "not a PNG")
	if r := f.use("view_image", `{"path":"p.png"}`, "p.png"); len(r.Images) != 1 || r.Images[0].MediaType != "image/png" {
		t.Errorf("got %+v", r)
	}
}
