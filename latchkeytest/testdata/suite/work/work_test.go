package work_test

import (
	"testing"

	"github.com/latchkey/latchkey/latchkeytest/testdata/suite"
)

func TestPages(t *testing.T) {
	suite.Visit(t, "/issues", "/pulls", "/milestones", "/notifications", "/notifications/subscriptions")
}
