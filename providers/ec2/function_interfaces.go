package ec2

import (
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"updraft/providers/internal/kit"
)

// deletedWithInterfaces is deleted for a subnet or security group, which the filter finds network interfaces by.
// Lambda deletes an interface some minutes after its last function, and with that function's role. By then a destroy
// has deleted the role, and the interface would stay for good: so one that Lambda has detached is deleted here.
func deletedWithInterfaces[P any](c *kit.Call[*ec2.Client, P], filter string, err error) error {
	if kit.Code(err) != "DependencyViolation" {
		return deleted(c.Operation, err)
	}
	// If these calls fail, the refusal stands and is tried again.
	out, _ := c.Client.DescribeNetworkInterfaces(c.Ctx, &ec2.DescribeNetworkInterfacesInput{Filters: []types.Filter{
		{Name: &filter, Values: []string{c.ID}},
		{Name: new("status"), Values: []string{string(types.NetworkInterfaceStatusAvailable)}},
		{Name: new("description"), Values: []string{"AWS Lambda VPC ENI*"}},
	}})
	for _, left := range kit.Or(out, ec2.DescribeNetworkInterfacesOutput{}).NetworkInterfaces {
		_, _ = c.Client.DeleteNetworkInterface(c.Ctx, &ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: left.NetworkInterfaceId})
	}
	return deleted(c.Operation, err)
}
