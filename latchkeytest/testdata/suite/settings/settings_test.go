package settings_test

import (
	"testing"

	"github.com/latchkey/latchkey/latchkeytest/testdata/suite"
)

func TestPages(t *testing.T) {
	suite.Visit(t, "/user/settings", "/user/settings/account", "/user/settings/appearance", "/user/settings/security", "/user/settings/keys")
}
