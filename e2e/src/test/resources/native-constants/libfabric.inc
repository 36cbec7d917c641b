// The libfabric transport's constants against libfabric's headers. NativeConstantsTest explains the macros.
#include <netinet/in.h>
#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_tagged.h>

#define METHOD(table, entry, object, ops, function)                                                                    \
    SAME(table, offsetof(struct object, ops));                                                                         \
    SAME(entry, offsetof(__typeof__(*((struct object *)0)->ops), function))

METHOD(Method_CLOSE_table, Method_CLOSE_entry, fid, ops, close);
METHOD(Method_BIND_table, Method_BIND_entry, fid, ops, bind);
METHOD(Method_CONTROL_table, Method_CONTROL_entry, fid, ops, control);
METHOD(Method_DOMAIN_table, Method_DOMAIN_entry, fid_fabric, ops, domain);
METHOD(Method_EQ_OPEN_table, Method_EQ_OPEN_entry, fid_fabric, ops, eq_open);
METHOD(Method_TRYWAIT_table, Method_TRYWAIT_entry, fid_fabric, ops, trywait);
METHOD(Method_AV_OPEN_table, Method_AV_OPEN_entry, fid_domain, ops, av_open);
METHOD(Method_CQ_OPEN_table, Method_CQ_OPEN_entry, fid_domain, ops, cq_open);
METHOD(Method_ENDPOINT_table, Method_ENDPOINT_entry, fid_domain, ops, endpoint);
METHOD(Method_MR_REGATTR_table, Method_MR_REGATTR_entry, fid_domain, mr, regattr);
METHOD(Method_AV_INSERT_table, Method_AV_INSERT_entry, fid_av, ops, insert);
METHOD(Method_CQ_READ_table, Method_CQ_READ_entry, fid_cq, ops, read);
METHOD(Method_CQ_READERR_table, Method_CQ_READERR_entry, fid_cq, ops, readerr);
METHOD(Method_EQ_READERR_table, Method_EQ_READERR_entry, fid_eq, ops, readerr);
METHOD(Method_GETNAME_table, Method_GETNAME_entry, fid_ep, cm, getname);
METHOD(Method_TRECV_table, Method_TRECV_entry, fid_ep, tagged, recv);
METHOD(Method_TSEND_table, Method_TSEND_entry, fid_ep, tagged, send);

AT_LEAST(Endpoint_MAX_NAME_BYTES, FI_NAME_MAX);
AT_LEAST(Endpoint_ATTRIBUTE_BYTES, sizeof(struct fi_av_attr));
AT_LEAST(Endpoint_ATTRIBUTE_BYTES, sizeof(struct fi_cq_attr));
AT_LEAST(Endpoint_ATTRIBUTE_BYTES, sizeof(struct fi_eq_attr));
SAME(Endpoint_AV_ATTR_TYPE, offsetof(struct fi_av_attr, type));
SAME(Endpoint_CQ_ATTR_FORMAT, offsetof(struct fi_cq_attr, format));
SAME(Endpoint_CQ_ATTR_WAIT_OBJECT, offsetof(struct fi_cq_attr, wait_obj));

SAME(EventQueue_ENTRY_BYTES, sizeof(struct fi_eq_err_entry));
SAME(EventQueue_ENTRY_ERROR, offsetof(struct fi_eq_err_entry, err));

SAME(Ipv6Scopes_AF_INET6, AF_INET6);
SAME(Ipv6Scopes_SOCKADDR_BYTES, sizeof(struct sockaddr_in6));
SAME(Ipv6Scopes_FAMILY, offsetof(struct sockaddr_in6, sin6_family));
SAME(Ipv6Scopes_SCOPE, offsetof(struct sockaddr_in6, sin6_scope_id));

SAME(ProviderInfo_API_VERSION, FI_VERSION(2, 6));
SAME(ProviderInfo_CONTEXT_MODES, FI_CONTEXT | FI_CONTEXT2);
SAME(ProviderInfo_MR_REMOTE_MODES, FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY);
SAME(ProviderInfo_CAPABILITIES, offsetof(struct fi_info, caps));
SAME(ProviderInfo_MODE, offsetof(struct fi_info, mode));
SAME(ProviderInfo_ENDPOINT, offsetof(struct fi_info, ep_attr));
SAME(ProviderInfo_DOMAIN, offsetof(struct fi_info, domain_attr));
SAME(ProviderInfo_FABRIC, offsetof(struct fi_info, fabric_attr));
SAME(ProviderInfo_ENDPOINT_TYPE, offsetof(struct fi_ep_attr, type));
SAME(ProviderInfo_ENDPOINT_MAX_MESSAGE, offsetof(struct fi_ep_attr, max_msg_size));
SAME(ProviderInfo_ENDPOINT_TAG_FORMAT, offsetof(struct fi_ep_attr, mem_tag_format));
SAME(ProviderInfo_DOMAIN_NAME, offsetof(struct fi_domain_attr, name));
SAME(ProviderInfo_DOMAIN_THREADING, offsetof(struct fi_domain_attr, threading));
SAME(ProviderInfo_DOMAIN_PROGRESS, offsetof(struct fi_domain_attr, data_progress));
SAME(ProviderInfo_DOMAIN_RESOURCE_MANAGEMENT, offsetof(struct fi_domain_attr, resource_mgmt));
SAME(ProviderInfo_DOMAIN_ADDRESS_TYPE, offsetof(struct fi_domain_attr, av_type));
SAME(ProviderInfo_DOMAIN_MR_MODE, offsetof(struct fi_domain_attr, mr_mode));
SAME(ProviderInfo_FABRIC_PROVIDER, offsetof(struct fi_fabric_attr, prov_name));

SAME(Registrations_IOV, offsetof(struct fi_mr_attr, mr_iov));
SAME(Registrations_IOV_COUNT, offsetof(struct fi_mr_attr, iov_count));
SAME(Registrations_ACCESS, offsetof(struct fi_mr_attr, access));
SAME(Registrations_REQUESTED_KEY, offsetof(struct fi_mr_attr, requested_key));
SAME(Registrations_DESCRIPTOR, offsetof(struct fid_mr, mem_desc));
AT_LEAST(Registrations_IOVEC, sizeof(struct fi_mr_attr));
SAME(Registrations_IOVEC_LENGTH, Registrations_IOVEC + offsetof(struct iovec, iov_len));
SAME(Registrations_RESULT, Registrations_IOVEC + sizeof(struct iovec));

SAME(TaggedMessages_CONTEXT_BYTES, sizeof(struct fi_context2));
SAME(TaggedMessages_ENTRY_BYTES, sizeof(struct fi_cq_msg_entry));
SAME(TaggedMessages_ERROR_ENTRY_BYTES, sizeof(struct fi_cq_err_entry));
SAME(TaggedMessages_ENTRY_CONTEXT, offsetof(struct fi_cq_msg_entry, op_context));
SAME(TaggedMessages_ENTRY_CONTEXT, offsetof(struct fi_cq_err_entry, op_context));
SAME(TaggedMessages_ENTRY_LENGTH, offsetof(struct fi_cq_msg_entry, len));
SAME(TaggedMessages_ENTRY_ERROR, offsetof(struct fi_cq_err_entry, err));

OUR_CHOICE(TaggedMessages_ABANDONED);
OUR_CHOICE(TaggedMessages_BATCH);
OUR_CHOICE(LibfabricTransport_POLL_INTERVAL_MS);
OUR_CHOICE(LibfabricTransport_SHORT_SLEEPS);
OUR_CHOICE(LibfabricTransport_SHORT_SLEEP_NS);
OUR_CHOICE(Traffic_POLLS_PER_EVENT_CHECK);
