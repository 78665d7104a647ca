package admin_test

import (
	"testing"

	"github.com/latchkey/latchkey/latchkeytest/testdata/suite"
)

func TestPages(t *testing.T) {
	suite.Visit(t, "/-/admin", "/-/admin/users", "/-/admin/orgs", "/-/admin/repos", "/-/admin/emails")
}
