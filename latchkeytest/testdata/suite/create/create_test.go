package create_test

import (
	"testing"

	"github.com/latchkey/latchkey/latchkeytest/testdata/suite"
)

func TestPages(t *testing.T) {
	suite.Visit(t, "/repo/create", "/repo/migrate", "/org/create", "/-/admin/users/new", "/-/admin/auths/new")
}
