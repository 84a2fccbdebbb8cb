package ecs_test

import (
	"slices"
	"testing"

	"updraft/providers/ec2"
	"updraft/providers/ecs"
	"updraft/providers/elbv2"
	"updraft/providers/internal/conformance"
)

func TestConformance(t *testing.T) {
	conformance.Suite{Types: ecs.Types(), Using: slices.Concat(ec2.Types(), elbv2.Types())}.Run(t)
}
