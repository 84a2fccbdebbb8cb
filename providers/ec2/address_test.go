package ec2_test

import (
	"testing"

	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/internal/conformance"
)

func TestAddressWaitsForTheInternetGateway(t *testing.T) {
	script := conformance.NewScript(t).Reply(&sdk.AllocateAddressOutput{PublicIp: new("192.0.2.1"), AllocationId: new("eipalloc-1")}).
		Refuse("AssociateAddress", "Gateway.NotAttached", "Network vpc-1 is not attached to any internet gateway").
		Reply(&sdk.AssociateAddressOutput{})
	_, err := do(t, script, "AWS::EC2::EIP", providers.Create, `{"Domain":"standard","InstanceId":"i-1"}`, nil)
	require.NoError(t, err)
	assert.Equal(t, types.DomainTypeVpc, conformance.Sent[sdk.AllocateAddressInput](script)[0].Domain)
}
