package io.commjob.sidecar.pmix;

/** The numbers and keys of OpenPMIx's headers that the sidecar uses. */
final class Pmix {
    static final int PMIX_SUCCESS = 0;
    static final int PMIX_ERROR = -1;
    static final int PMIX_ERR_NOT_FOUND = -46;
    static final int PMIX_ERR_NOT_SUPPORTED = -47;
    static final int PMIX_OPERATION_SUCCEEDED = -157;
    static final int PMIX_GROUP_CONSTRUCT = 0;
    static final int RANK_WILDCARD = -2;

    static final short PMIX_BOOL = 1;
    static final short PMIX_STRING = 3;
    static final short PMIX_SIZE = 4;
    static final short PMIX_UINT16 = 13;
    static final short PMIX_UINT32 = 14;
    static final short PMIX_PROC = 22;
    static final short PMIX_BYTE_OBJECT = 27;
    static final short PMIX_DATA_ARRAY = 39;
    static final short PMIX_PROC_RANK = 40;
    static final short PMIX_REGEX = 49;

    static final long PROC_BYTES = 260;
    static final long PROC_RANK = 256;
    static final long INFO_BYTES = 552;
    static final long INFO_TYPE = 520;
    static final long INFO_DATA = 528;
    static final long BYTE_OBJECT_BYTES = 16;
    static final long BYTE_OBJECT_SIZE = 8;
    static final long ARRAY_BYTES = 24;
    static final long ARRAY_SIZE = 8;
    static final long ARRAY_ELEMENTS = 16;
    static final long QUERY_BYTES = 24;

    static final long MODULE_BYTES = 512;
    static final long MODULE_CLIENT_FINALIZED = 8;
    static final long MODULE_ABORT = 16;
    static final long MODULE_FENCE = 24;
    static final long MODULE_DIRECT_MODEX = 32;
    static final long MODULE_QUERY = 120;
    static final long MODULE_LOG = 136;
    static final long MODULE_GROUP = 200;

    static final String PMIX_SERVER_NSPACE = "pmix.srv.nspace";
    static final String PMIX_SERVER_RANK = "pmix.srv.rank";
    static final String PMIX_SERVER_TMPDIR = "pmix.srvr.tmpdir";
    static final String PMIX_SYSTEM_TMPDIR = "pmix.sys.tmpdir";
    static final String PMIX_TCP_DISABLE_IPV6 = "pmix.tcp.disipv6";
    static final String PMIX_JOBID = "pmix.jobid";
    static final String PMIX_JOB_SIZE = "pmix.job.size";
    static final String PMIX_UNIV_SIZE = "pmix.univ.size";
    static final String PMIX_MAX_PROCS = "pmix.max.size";
    static final String PMIX_JOB_NUM_APPS = "pmix.job.napps";
    static final String PMIX_NUM_NODES = "pmix.num.nodes";
    static final String PMIX_NODE_MAP = "pmix.nmap";
    static final String PMIX_PROC_MAP = "pmix.pmap";
    static final String PMIX_TMPDIR = "pmix.tmpdir";
    static final String PMIX_APP_INFO_ARRAY = "pmix.app.arr";
    static final String PMIX_APPNUM = "pmix.appnum";
    static final String PMIX_APP_SIZE = "pmix.app.size";
    static final String PMIX_APPLDR = "pmix.aldr";
    static final String PMIX_PROC_INFO_ARRAY = "pmix.pdata";
    static final String PMIX_RANK = "pmix.rank";
    static final String PMIX_LOCAL_RANK = "pmix.lrank";
    static final String PMIX_NODE_RANK = "pmix.nrank";
    static final String PMIX_NODEID = "pmix.nodeid";
    static final String PMIX_HOSTNAME = "pmix.hname";

    static final String PMIX_QUERY_NUM_PSETS = "pmix.qry.psetnum";
    static final String PMIX_QUERY_PSET_NAMES = "pmix.qry.psets";
    static final String PMIX_GROUP_CONTEXT_ID = "pmix.grp.ctxid";
    static final String PMIX_GROUP_MEMBERSHIP = "pmix.grp.mbrs";
    static final String PMIX_GROUP_ENDPT_DATA = "pmix.grp.endpt";

    private Pmix() {}
}
