package memory

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func view(t testing.TB, home, project string) View {
	v := View{In(home), []Owner{{Project, project}, {Scope: Global}, {Session, "in " + project}}}
	t.Cleanup(v.Close)
	return v
}

func add(t testing.TB, v View, scope Scope, text string) Fact {
	t.Helper()
	f, err := v.Add(t.Context(), scope, text, strings.HasPrefix(text, "Always"))
	if err != nil {
		t.Error(err)
	}
	return f
}

func wantRecall(t testing.TB, v View, query, want string) {
	t.Helper()
	facts, err := v.Recall(t.Context(), query)
	var texts []string
	for _, f := range facts {
		texts = append(texts, f.Text)
	}
	if got := strings.Join(texts, "|"); got != want || err != nil {
		t.Errorf("%q recalls %q, %v; want %q", query, got, err, want)
	}
}

func TestOneProjectsMemoryNeverReachesAnother(t *testing.T) {
	home := t.TempDir()
	a, b := view(t, home, "/a"), view(t, home, "/a/b")
	secret := add(t, a, Project, "The launch is in May")
	add(t, a, Session, "Launch notes are half done")
	add(t, a, Global, "Keep launch notes short")
	wantRecall(t, b, "launch", "Keep launch notes short")
	if all, _ := b.List(t.Context(), -1); len(all) != 1 || !errors.Is(b.Forget(t.Context(), secret.ID), ErrUnknown) {
		t.Errorf("the other project sees %v", all)
	}
	wantRecall(t, a, "launch in May?", "The launch is in May|Launch notes are half done|Keep launch notes short")
}

func TestRecallWorksInAnyLanguageAndTakesAnyText(t *testing.T) {
	v := view(t, t.TempDir(), "p")
	for _, text := range []string{"数据库迁移必须先备份", "テストは毎晩実行される", "Tests need Docker", "Tests need  Docker", "!!!"} {
		add(t, v, Project, text)
	}
	wantRecall(t, v, "请做一次数据库迁移", "数据库迁移必须先备份")
	wantRecall(t, v, "テストを直して", "テストは毎晩実行される")
	wantRecall(t, v, `testing" OR * NEAR('; --`, "Tests need Docker")
	wantRecall(t, v, "weather", "")
	pin := add(t, v, Global, "Always answer briefly")
	wantRecall(t, v, "weather", pin.Text)
	if err := v.Forget(t.Context(), pin.ID); err != nil {
		t.Fatal(err)
	}
	wantRecall(t, v, "answer briefly", "")
}

func TestTheHistoryOutlivesItsIndexAndACrash(t *testing.T) {
	home := t.TempDir()
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() { add(t, view(t, home, "p"), Project, fmt.Sprint("fact ", i)) })
	}
	writers.Wait()
	v := view(t, home, "p")
	whole, _ := os.ReadFile(v.history())
	write := func(name, content string) {
		if err := os.WriteFile(filepath.Join(v.dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("history.jsonl", string(whole)+`{"version":1,"id":"cut`)
	write(indexFile, "not a database")
	add(t, v, Project, "after")
	if all, err := v.List(t.Context(), -1); len(all) != 9 || err != nil {
		t.Errorf("got %v, %v", all, err)
	}
	write("history.jsonl", string(whole))
	wantRecall(t, v, "after", "")
	write("history.jsonl", string(whole)+`{"version":2}`+"\n")
	if _, err := v.Add(t.Context(), Project, "more", false); err == nil || !strings.Contains(err.Error(), "newer ax") {
		t.Errorf("got %v", err)
	}
}

func TestDeletingALineInAnEditorErasesThatFactAlone(t *testing.T) {
	for _, saved := range []string{"%s\n", "%s", "\uFEFF%s\r\n\r\n"} {
		v := view(t, t.TempDir(), "p")
		add(t, v, Project, "The code is 1234")
		add(t, v, Project, "The code is kept")
		history, _ := os.ReadFile(v.history())
		if err := os.WriteFile(v.history(), fmt.Appendf(nil, saved, strings.Split(string(history), "\n")[1]), 0o600); err != nil {
			t.Fatal(err)
		}
		wantRecall(t, v, "code", "The code is kept")
		add(t, v, Project, "The code is new")
		v.Close()
		_ = os.Remove(filepath.Join(v.dir, indexFile))
		wantRecall(t, v, "code", "The code is new|The code is kept")
	}
}

// crowded holds the fact that is wanted, and then n others whose words are as unevenly common as a language's.
func crowded(t testing.TB, n int) (v View, query, want string) {
	v, want = view(t, t.TempDir(), "p"), "w0 w1 staging certificate expires"
	words := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 1, 20_000)
	sentence := func() (text string) {
		for range 12 {
			text += fmt.Sprint(" w", words.Uint64())
		}
		return text
	}
	entries := []entry{{Fact: newFact(v.Owners[0], want)}}
	for i := range n {
		entries = append(entries, entry{Fact: newFact(v.Owners[i%3], sentence())})
	}
	if err := v.append(t.Context(), entries...); err != nil {
		t.Fatal(err)
	}
	return v, "when does the staging certificate expire?" + sentence(), want
}

func TestAnOldFactIsFoundInACrowd(t *testing.T) {
	v, query, want := crowded(t, 500)
	if facts, err := v.Recall(t.Context(), query); err != nil || len(facts) != maxRecalled || facts[0].Text != want {
		t.Errorf("got %v, %v", facts, err)
	}
}

func BenchmarkRecall(b *testing.B) {
	for _, n := range []int{1000, 100_000} {
		v, query, want := crowded(b, n)
		for _, state := range []string{"open", "closed"} {
			b.Run(fmt.Sprint(n, "/", state), func(b *testing.B) {
				_, _ = v.List(b.Context(), 1)
				for b.Loop() {
					if state == "closed" {
						v.Close()
					}
					if facts, err := v.Recall(b.Context(), query); err != nil || facts[0].Text != want {
						b.Fatal(facts, err)
					}
				}
			})
		}
	}
}
