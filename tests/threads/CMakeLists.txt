target_sources(channel PRIVATE ordering.c)
target_link_options(channel INTERFACE LINKER:--wrap=zmq_msg_init_data,--wrap=zmq_msg_recv)
