package service

import (
	"fmt"
	"html"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// taskXML overrules the defaults of schtasks, which would end the daemon after
// three days, run it at a low priority, and not run it on a battery.
const taskXML = `<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
<Triggers><LogonTrigger><UserId>%s</UserId></LogonTrigger></Triggers>
<Principals><Principal id="Author"><UserId>%[1]s</UserId><LogonType>InteractiveToken</LogonType></Principal></Principals>
<Settings>
<DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
<StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
<ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
<Priority>5</Priority>
</Settings>
<Actions Context="Author"><Exec><Command>"%s"</Command></Exec></Actions>
</Task>
`

// logonTask starts a script, since a task cannot set variables. sid identifies the user.
func logonTask(sid string, d Daemon) Service {
	const name = "AXCrew"
	script, log := filepath.Join(d.Home, "crew.cmd"), filepath.Join(d.Home, "crew.log")
	escape := strings.NewReplacer("%", "%%", `"`, "").Replace
	var env strings.Builder
	for _, pair := range d.Env {
		fmt.Fprintf(&env, "@set \"%s\"\r\n", escape(pair))
	}
	task := file{path: filepath.Join(d.Home, "crew.xml")}
	task.content, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(fmt.Sprintf(taskXML, sid, html.EscapeString(script)))
	end := []string{"schtasks", "/End", "/TN", name}
	return Service{
		File:       script,
		content:    fmt.Sprintf("@chcp 65001 >nul\r\n%s@\"%s\" crew connect 2>>\"%s\"\r\n", &env, escape(d.Program), escape(log)),
		definition: task,
		Advice:     "Its log is " + log,
		start:      [][]string{end, {"schtasks", "/Create", "/F", "/TN", name, "/XML", task.path}, {"schtasks", "/Run", "/TN", name}},
		stop:       [][]string{end, {"schtasks", "/Delete", "/F", "/TN", name}},
	}
}
