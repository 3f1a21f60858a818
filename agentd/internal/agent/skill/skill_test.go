package skill

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
)

func find(files map[string]string) ([]Skill, []error) {
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys["skills/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	return Find([]Folder{{Files: fsys, Dir: "skills", Scope: "user"}})
}

func TestSkillsLoadAsPeopleSaveThem(t *testing.T) {
	const description, body = "Release: 发布, step by step", "One\n\n---\n\nname: two"
	clean := "---\nname: ship\ndescription: \"" + description + "\"\n---\n" + body + "\n"
	with := func(value string) string { return strings.Replace(clean, `"`+description+`"`, value, 1) }
	for name, text := range map[string]string{
		"clean":        clean,
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"blank lines":  "\n\n" + strings.ReplaceAll(clean, "---\nname: ship\n", "--- \n\nname: ship # short\n\n"),
		"bare colon":   with(description),
		"folded":       with(">-\n  Release: 发布,\n  step by step"),
		"continued":    with("\n  Release: 发布,\n  step by step"),
		"unknown keys": with(description + "\n# A comment\nmetadata:\n  name: other\n  description: other\nallowed-tools: [a, b"),
		"CRLF, folded": strings.ReplaceAll(with(">\n  Release: 发布,\n  step by step"), "\n", "\r\n"),
		"long":         with(description + strings.Repeat("\n# A comment", 200)),
		"no name":      strings.Replace(clean, "name: ship\n", "", 1),
	} {
		skills, problems := find(map[string]string{"ship/SKILL.md": text})
		if len(skills) != 1 || problems != nil {
			t.Fatalf("%s: got %v and %v", name, skills, problems)
		}
		if got, err := skills[0].Instructions(""); skills[0].Description != description || got != "<skill name=\"ship\">\n"+body+"\n</skill>" {
			t.Errorf("%s: got %+v with %q, %v", name, skills[0].Description, got, err)
		}
	}
}

func TestCommandsLoadAsPeopleSaveAndGroupThem(t *testing.T) {
	fsys := fstest.MapFS{}
	for name, text := range map[string]string{
		"review.md":     "\ufeff---\r\ndescription: All\r\n---\r\nReview $ARGUMENTS",
		"api/review.md": "\ufeff# API\r\nCheck $ARGUMENTS",
		"web/review.md": "\xff\xfeW\x00e\x00b\x00\n\x00",
	} {
		fsys[CommandFolder+"/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	skills, problems := Find([]Folder{{Files: fsys, Dir: CommandFolder}})
	if got := Set(skills).describe(); got != "- api:review: API\n- review: All\n- web:review: Web\n" || problems != nil {
		t.Errorf("got %q and %v", got, problems)
	}
	for prompt, want := range map[string]string{"/api:review it": "Check it", "Use /review: now": "Review "} {
		if got := Set(skills).Route(prompt, 1000); !strings.Contains(got, want) || strings.Count(got, "<skill") != 1 {
			t.Errorf("%s gives %q", prompt, got)
		}
	}
}

func TestHopelessSkillsAreNamedAndTheRestLoad(t *testing.T) {
	skills, problems := find(map[string]string{
		"bare/SKILL.md": "Just text", "endless/SKILL.md": "---\ndescription: d\n", "mute/SKILL.md": "---\nname: mute\n---\n",
		"good/SKILL.md": "---\ndescription: d\n---", "other/notes.txt": "", "README.md": "",
	})
	if len(skills) != 1 || len(problems) != 3 || !strings.Contains(fmt.Sprint(problems), "skills/mute/SKILL.md was left out: it has no description") {
		t.Errorf("got %v and %v", skills, problems)
	}
}

func TestPromptsInAnyLanguageFindTheirSkill(t *testing.T) {
	files := map[string]string{"deploy/SKILL.md": "---\ndescription: Deploy to production\ndisable-model-invocation: true\n---\nBODY"}
	for name, description := range map[string]string{
		"pdf": "Extract text and tables from PDF files", "db": "Write and review database migrations for PostgreSQL",
		"zh": "生成每周工作报告并汇总进度", "ja": "請求書を作成してメールで送信する", "ru": "Проверка орфографии в документации", "ko": "회의록 요약 작성",
	} {
		files[name+"/SKILL.md"] = "---\ndescription: " + description + "\n---\nBODY"
	}
	skills, _ := find(files)
	for prompt, want := range map[string]string{
		"what is in this ＰＤＦ?": "pdf", "reviewing a migration of the database": "db", "帮我写一份本周的工作报告": "zh",
		"先月の請求書を送信してください": "ja", "проверка орфографию в документацию": "ru", "회의록을 요약해 줘": "ko", "now $deploy, please": "deploy",
		"deploy to production": "", "fix the failing test": "", "これをしてください": "",
	} {
		got := Set(skills).Route(prompt, 1000)
		if (want == "" && got != "") || (want != "" && (strings.Count(got, "BODY") != 1 || !strings.Contains(got, `name="`+want))) {
			t.Errorf("%q gives %q, want the skill %q", prompt, got, want)
		}
	}
}
