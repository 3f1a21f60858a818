package device

import (
	"github.com/axcrew/axcrew/agentd/internal/agent/harness"
	"github.com/axcrew/axcrew/agentd/internal/device/attempt"
	"github.com/axcrew/axcrew/proto"
)

// SessionOf returns the ID of the session that an attempt has begun for this user, or "" if there is none.
func SessionOf(id proto.AttemptID) string {
	if settings, _, err := loadSettings(); err != nil || !harness.Sessions(settings).Has(attempt.Slug(id)) {
		return ""
	}
	return attempt.Slug(id)
}
