<clickhouse>
    <merge_tree>
        <non_replicated_deduplication_window>100</non_replicated_deduplication_window>
    </merge_tree>

    <!-- Both shards have the server's own address, so it reads them in process. Nothing uses the port. -->
    <tcp_port_secure>1</tcp_port_secure>
    <remote_servers>
        <twice>
            <shard><replica><host>127.0.0.1</host><port>1</port><secure>1</secure></replica></shard>
            <shard><replica><host>127.0.0.1</host><port>1</port><secure>1</secure></replica></shard>
        </twice>
    </remote_servers>
</clickhouse>
